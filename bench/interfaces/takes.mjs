import { call } from '../workload.mjs';
import { project, session } from './measure.mjs';
import { range, send, startApi } from './traffic.mjs';

/** Every take makes the same ten reads, then a write of its own, and ten reads that show it. */
function take(n) {
  const step = (path, body, answer) => ({ path: `/_session/take-${n}${path}`, body, answer });
  const reads = (made) => range(10).map((item) => step('/search', call(item).body, JSON.stringify({ made })));
  return [...reads(null), step('/create', `{"n":${n}}`, `{"made":${n}}`), ...reads(n)];
}

async function measure(size) {
  let made = null;
  const shop = await startApi((body) => {
    made = JSON.parse(body).n ?? made;
    return JSON.stringify({ made });
  });
  async function agent(server) {
    for (const n of range(size)) {
      made = null;
      await send(server, take(n));
    }
  }
  const dir = project({ upstreams: { shop } });
  return {
    'N takes of 21 calls: record': await session(dir, ['record'], agent),
    'N takes of 21 calls: replay each': await session(dir, ['replay'], agent),
    'N takes of 21 calls: replay one': await session(dir, ['replay'], (server) => send(server, take(0))),
  };
}

export const benchmarks = { takes: { size: 10, measure } };
