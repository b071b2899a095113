import { PLACEHOLDER_PREFIX } from './placeholder.js';

/** Finds secrets by the rules of secretlint, which knows more vendors than Toolreel's own lists. */
export type SecretScanner = (text: string) => string[];

/** The part of secretlint's rule interface that its recommended rules use. */
interface Rule {
  meta: { id: string };
  create(context: object, options: object): { file?(source: object): void };
}

/** It obeys `secretlint-disable` comments, which an API's answer has no right to make. */
const COMMENT_RULE = '@secretlint/secretlint-rule-filter-comments';

/**
 * Only a process that goes live loads the rules. They are run without secretlint's engine, which is asynchronous and
 * keeps a profile of every text that it has seen.
 */
export async function loadScanner(): Promise<SecretScanner> {
  const { rules } = await import('@secretlint/secretlint-rule-preset-recommend');
  let reported: string[] = [];
  const handlers = (rules as unknown as Rule[]).flatMap((rule) => {
    const context = {
      // A rule's message has the secret as its one property.
      createTranslator: () => (_id: string, properties: object) => Object.values(properties ?? {}),
      report: ({ message }: { message: string[] }) => reported.push(...message),
    };
    return rule.meta.id === COMMENT_RULE ? [] : [rule.create(context, {})];
  });
  return (content) => {
    reported = [];
    for (const handler of handlers) handler.file?.({ content, filePath: 'call.txt', ext: '.txt' });
    return reported.filter((value) => content.includes(value) && !value.includes(PLACEHOLDER_PREFIX));
  };
}
