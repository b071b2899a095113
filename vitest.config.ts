import { defineConfig } from 'vitest/config';

const limits = { testTimeout: 120_000, hookTimeout: 120_000 };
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
          exclude: ['test/corpus/**'],
        },
      },
      // These read public data from a folder beside the project; see docs/development.md.
      { test: { ...limits, name: 'corpus', include: ['test/corpus/**/*.test.ts'] } },
    ],
  },
});
