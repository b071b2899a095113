import * as z from 'zod';
import { ToolreelError } from '../errors.js';

/*
 * A conversation is sent whole at each turn. So a text is cut into lines, and stored as an earlier text plus a change:
 *
 *   text 1   A B Z       { id: 1,          count: 3, lines: ["A", "B", "Z"] }
 *   text 2   A B C D Z   { id: 2, base: 1, count: 5, lines: [[1, 2], "C", "D", [3, 3]] }
 *
 * A pair is the first and last of a run of the base's lines. Takes, the journal and run folders all store this.
 */

export const changeSchema = z.strictObject({
  id: z.int(),
  base: z.int().optional(),
  /** How many lines the text has. It shows when lines were added or removed by hand, which would shift later runs. */
  count: z.int(),
  lines: z.array(z.union([z.string(), z.tuple([z.int().min(1), z.int().min(1)])])),
});
export type TextChange = z.infer<typeof changeSchema>;

/** Gives texts back. All of them share their lines, so they take little more memory than the last alone. */
export class ChangeReader {
  private readonly texts = new Map<number, string[]>();

  get(id: number): string[] | undefined {
    return this.texts.get(id);
  }

  /** The text's lines. Its base must have been read. `place` names the change in an error. */
  read({ id, base, count, lines }: TextChange, place: string): string[] {
    const refuse = (cause: string): never => {
      throw new ToolreelError(
        'invalid_file',
        `${place}: ${cause}`,
        'Later turns of a conversation repeat the lines of earlier ones by number. Restore the file, or make it again.',
      );
    };
    const earlier =
      base === undefined ? [] : (this.texts.get(base) ?? refuse(`its base, ${base}, is not before it`));
    const text: string[] = [];
    for (const line of lines) {
      if (typeof line === 'string') text.push(line);
      else
        for (let at = line[0]; at <= line[1]; at++)
          text.push(earlier[at - 1] ?? refuse(`its base has no line ${at}`));
    }
    if (text.length !== count) refuse(`it has ${text.length} lines, and was written with ${count}`);
    this.texts.set(id, text);
    return text;
  }
}
