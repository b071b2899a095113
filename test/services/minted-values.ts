const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)/g;
const UUID_OR_HASH = /\b([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{40})\b/g;
const LOCAL_ORIGIN = /127\.0\.0\.1:\d+/g;

/**
 * An agent's answer without what the service makes up anew each time. A UUID or hash becomes its place among the
 * others, so two answers are equal only if the same ones stand in the same places.
 */
export function withoutMinted(answer, { minted = /^$/, mintedInText = /(?!)/g }) {
  const seen = [];
  const placeOf = (value) => `<minted ${seen.includes(value) ? seen.indexOf(value) : seen.push(value) - 1}>`;
  function visit(value) {
    if (typeof value === 'string') {
      return value
        .replace(TIME, '<time>')
        .replace(LOCAL_ORIGIN, '<origin>')
        .replace(UUID_OR_HASH, placeOf)
        .replace(mintedInText, '<minted>');
    }
    if (Array.isArray(value)) return value.map(visit);
    if (value === null || typeof value !== 'object') return value;
    const names = Object.keys(value).sort();
    return Object.fromEntries(
      names.map((name) => [name, minted.test(name) ? '<minted>' : visit(value[name])]),
    );
  }
  return visit(answer);
}
