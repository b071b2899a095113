import { isSecret, type SecretNames } from './names.js';

/** A command's words with `--password x` written as `--password=x`, so that redaction sees the value under its name. */
export function withJoinedSecrets(words: readonly string[], names: SecretNames): string[] {
  const joined: string[] = [];
  for (const word of words) {
    const [, option] = /^--?(?!no-)(\w[\w-]+)$/.exec(joined.at(-1) ?? '') ?? [];
    const kind = option === undefined ? 'none' : names.kindOf(option, 'query');
    joined.push(!word.startsWith('-') && isSecret(kind, word) ? `${joined.pop()}=${word}` : word);
  }
  return joined;
}
