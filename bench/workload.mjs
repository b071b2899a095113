export const PATH = '/v1/tools/search';

const BESIDE_THE_QUERY = {
  /** 83 bytes in all. */
  small: { limit: 10, filters: { lang: 'en', region: 'eu-central-1' } },
  /** About 1 KB in all, three levels deep. */
  nested: {
    filters: Array.from({ length: 12 }, (_, at) => ({
      field: `attribute_${at}`,
      test: { anyOf: ['red', 'green', 'blue'], weight: at / 4 },
    })),
  },
};

/** A JSON body. Calls differ only here, but in the shape `paths` each also has a URL of its own. */
export function requestBody(n, shape = 'small') {
  return JSON.stringify({
    query: `item-${String(n).padStart(7, '0')}`,
    ...(BESIDE_THE_QUERY[shape] ?? BESIDE_THE_QUERY.small),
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

export function call(n, shape) {
  const body = requestBody(n, shape);
  const path = shape === 'paths' ? `/v1/shops/${n}/search` : PATH;
  return { path, body, answer: answerBody(JSON.parse(body).query) };
}

export const calls = (count, shape) => Array.from({ length: count }, (_, n) => call(n, shape));
