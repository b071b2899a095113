import { defineConfig } from 'vitest/config';

const limits = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 20_000 } } };
// The built library is loaded by Node, as an installed one would be.
const server = { deps: { external: [/\/dist\//] } };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      // Pure logic and the pipeline, straight from the source: no build, no process, no port.
      { test: { name: 'unit', include: ['test/**/*.unit.test.ts'], isolate: false, testTimeout: 60_000 } },
      {
        test: {
          ...limits,
          server,
          name: 'product',
          include: ['test/**/*.test.ts', 'examples/**/*.test.ts'],
          exclude: [
            '**/node_modules/**',
            '**/*.unit.test.ts',
            'test/corpus/**',
            'test/faults/**',
            'test/frameworks/**',
            'test/services/**',
          ],
        },
      },
      // These read public data from a folder beside the project; see docs/architecture.md.
      { test: { ...limits, name: 'corpus', include: ['test/corpus/**/*.test.ts'] } },
      // These drive real servers, which scripts/install-programs.sh installs.
      {
        test: { ...limits, name: 'services', include: ['test/services/**/*.test.ts'], testTimeout: 300_000 },
      },
      // These drive real agent frameworks, which scripts/install-frameworks.sh installs.
      {
        test: {
          ...limits,
          name: 'frameworks',
          include: ['test/frameworks/**/*.test.ts'],
          testTimeout: 900_000,
        },
      },
      // Kills, full disks and bombs take minutes.
      { test: { ...limits, name: 'faults', include: ['test/faults/**/*.test.ts'], testTimeout: 600_000 } },
    ],
  },
});
