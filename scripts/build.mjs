// Bundles, split by dynamic import: a command loads only what it uses, which halves start-up time.
import { chmodSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { writeDeclarations } from './build/declarations.mjs';
import { writeLicences } from './build/licences.mjs';
import { writeSchemas } from './build/schemas.mjs';

rmSync('dist', { recursive: true, force: true });
const alongside = Promise.all([writeDeclarations(), writeSchemas()]);
const forNode = {
  outdir: 'dist',
  bundle: true,
  splitting: true,
  metafile: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  minifyWhitespace: true,
  minifySyntax: true,
  // Node prints the whole line of an uncaught error.
  lineLimit: 160,
  // Fastify loads these only for route schemas and `inject`, which Toolreel does not use. They are 800 KB to parse.
  external: [
    'better-sqlite3',
    '@fastify/ajv-compiler',
    '@fastify/fast-json-stringify-compiler',
    'light-my-request',
  ],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
};
const program = await build({
  ...forNode,
  entryPoints: {
    toolreel: 'src/commands/cli/main.ts',
    'all-commands': 'src/commands/cli/all-commands.ts',
    index: 'src/commands/library/index.ts',
    'intercept-preload': 'src/proxy/edges/intercept/preload.ts',
  },
});
// Built apart, for the reason that src/commands/cli/main.ts gives.
await build({ ...forNode, entryPoints: ['src/commands/cli/proxy-commands.ts'] });
chmodSync('dist/toolreel.js', 0o755);

// These run in the agent's processes. Each is one small file that needs only Node, and CommonJS starts quicker.
const inAgent = { outdir: 'dist', bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };
const tools = 'src/proxy/edges/functions/recorded.ts';
await build({ ...inAgent, format: 'esm', entryPoints: { tools } });
await build({
  ...inAgent,
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  supported: { 'dynamic-import': false },
  entryPoints: { tools, 'command-stand-in': 'src/proxy/edges/commands/stand-in.ts' },
});

// The report's script and styles, which every page carries inside it.
const page = await build({
  entryPoints: { page: 'src/evaluation/report/html/browser/main.tsx' },
  outdir: 'dist',
  bundle: true,
  minify: true,
  metafile: true,
  target: ['chrome123', 'firefox120', 'safari17.5'],
  banner: { js: '/*! Includes Preact (MIT), Chart.js (MIT) and jsdiff (BSD-3-Clause). */' },
  logLevel: 'warning',
});

writeLicences([program.metafile, page.metafile], 'dist/THIRD-PARTY-LICENSES.txt');
await alongside;
