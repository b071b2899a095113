export const PATH = '/v1/tools/search';

/** An 83-byte JSON body. Calls differ only here. */
export function requestBody(n) {
  return JSON.stringify({
    query: `item-${String(n).padStart(7, '0')}`,
    limit: 10,
    filters: { lang: 'en', region: 'eu-central-1' },
  });
}

const HITS = Array.from({ length: 9 }, (_, rank) => ({
  rank,
  title: `Result number ${rank} for the search`,
  snippet: 'A short passage of text that stands for a result.',
}));

/** About 1 KB of JSON that names the request it answers. */
export function answerBody(query) {
  return JSON.stringify({ query, hits: HITS });
}

export function call(n) {
  const body = requestBody(n);
  return { body, answer: answerBody(JSON.parse(body).query) };
}

export const calls = (count) => Array.from({ length: count }, (_, n) => call(n));
