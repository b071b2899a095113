import { defineConfig } from 'vitest/config';

const limits = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 20_000 } } };
// The built library is loaded by Node, as an installed one would be.
const server = { deps: { external: [/\/dist\//] } };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          ...limits,
          server,
          name: 'product',
          include: ['test/**/*.test.ts', 'examples/**/*.test.ts'],
          exclude: ['test/corpus/**', 'test/faults/**'],
        },
      },
      // These read public data from a folder beside the project; see docs/architecture.md.
      { test: { ...limits, name: 'corpus', include: ['test/corpus/**/*.test.ts'] } },
      // Kills, full disks and bombs take minutes.
      { test: { ...limits, name: 'faults', include: ['test/faults/**/*.test.ts'], testTimeout: 600_000 } },
    ],
  },
});
