import { expect, test, vi } from 'vitest';
import { Progress } from '../../src/runner/progress.js';

test('a verbose trial shows each of its errors, and its stderr once', () => {
  const progress = new Progress({ verbose: true }, false);
  const say = vi.spyOn(progress, 'say').mockImplementation(() => {});
  const record = { error: 'a finding\nthe agent exited 3: boom\nsecond', latencyMs: 0, answer: null };
  progress.finished(
    { subject: 's', case: 'a', trial: 0 },
    { trajectory: [], record, stderr: 'boom\nsecond\n' },
    [],
  );
  expect(say.mock.calls[0][0]).toMatch(/stderr: boom\nsecond\na finding\nthe agent exited 3$/);
});
