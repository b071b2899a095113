import { expect, test } from 'vitest';
import { matchesCall, rulingOn } from '../../../src/project/rules/policy.js';

function callOf(line) {
  const [tool, ...argv] = line.split(' ');
  return { upstream: tool, kind: 'tool', effect: 'write', tool, args: { argv } };
}

test.each([
  ['kubectl delete', 'kubectl delete pod web', true, true],
  ['kubectl delete', 'kubectl -n prod delete pod web', true, true],
  ['kubectl delete', 'kubectl --context=prod delete pod', true, true],
  ['kubectl delete', 'kubectl -v 5 --insecure delete pod', true, false],
  ['kubectl delete pod', 'kubectl delete --force pod web', true, false],
  ['kubectl delete', 'kubectl get pod delete', false, false],
  ['kubectl get', 'kubectl -n get delete pod', true, false],
  ['git log', 'git --no-pager log', true, true],
  ['git log', 'git --bare branch log', true, false],
  ['git push', 'git commit -m push', false, false],
  ['git push', 'git stash push', false, false],
  ['git push', 'hg push', false, false],
])('a rule for "%s", on "%s": forbids %s, permits %s', (tool, line, forbids, permits) => {
  for (const pattern of [tool, { $in: ['other', tool] }]) {
    const { objection } = rulingOn(callOf(line), { policy: [], never: [{ tool: pattern }] });
    expect([objection !== undefined, matchesCall({ tool: pattern }, callOf(line))]).toEqual([
      forbids,
      permits,
    ]);
  }
});

test('a subcommand can be allowed while the rest of its program is denied, under either name of the call', () => {
  const policy = [
    { tool: 'kubectl get', decision: 'allow' },
    { tool: 'kubectl', decision: 'deny' },
  ];
  const calls = [
    callOf('kubectl get pods'),
    callOf('kubectl apply'),
    { ...callOf('kubectl logs'), tool: 'kubectl logs' },
  ];
  expect(calls.map((call) => rulingOn(call, { policy }).decision)).toEqual(['allow', 'deny', 'deny']);
});
