#!/usr/bin/env node
// `record` and `replay` have a bundle of their own. Sharing code with no other command, it is cut into far fewer
// files, and starts an eighth faster.
const isProxy = process.argv[2] === 'record' || process.argv[2] === 'replay';
const bundle = isProxy ? './proxy-commands.js' : './all-commands.js';
await import(bundle);

export {};
