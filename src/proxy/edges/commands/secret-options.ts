import { isObject, type Json } from '../../../base/json/value.js';
import { isSecret, type SecretNames } from '../../../traffic/secrets/names.js';

/** Writes `--password x` as `--password=x`, so that redaction sees the value under its name. The program gets neither. */
export function withJoinedSecrets(args: Json, names: SecretNames): Json {
  if (!isObject(args) || !Array.isArray(args.argv)) return args;
  const argv: string[] = [];
  for (const word of args.argv.map(String)) {
    const [, option] = /^--?(?!no-)(\w[\w-]+)$/.exec(argv.at(-1) ?? '') ?? [];
    const kind = option === undefined ? 'none' : names.kindOf(option, 'query');
    if (!word.startsWith('-') && isSecret(kind, word)) argv.push(`${argv.pop()}=${word}`);
    else argv.push(word);
  }
  return { ...args, argv };
}
