import assert from 'node:assert/strict';
import { calls } from '../workload.mjs';
import { command, project, serve, session, sum } from './measure.mjs';
import { searchApi, send } from './traffic.mjs';

async function measure(size) {
  const dir = project({ upstreams: { shop: await searchApi() } });
  const agent = (server) => send(server, calls(size), 16);
  const recorder = await serve(dir, ['record']);
  const figures = {
    'N reads, 16 at a time: record': sum(recorder.start, await recorder.timed(() => agent(recorder))),
    'N reads, 16 at a time: write the take': await recorder.stop(),
    '`trajectory` of N calls': await command(dir, ['trajectory'], /search/),
    '`trajectory --json` of N calls': await command(dir, ['trajectory', '--json']),
    '`export` of N calls to HAR': await command(dir, ['export', '--har', 'all.har']),
    '`import` of N calls from HAR': await command(dir, ['import', 'all.har', '--name', 'copy']),
    'N imported reads, 16 at a time: replay': await session(dir, ['replay', 'copy'], agent),
  };
  assert.equal(figures['`trajectory --json` of N calls'].stdout.trimEnd().split('\n').length, size);
  return figures;
}

export const benchmarks = { files: { size: 1000, measure } };
