import { type JsonObject, parseJson, stringifyJson } from '../../base/json/value.js';
import { bytesOfText, sharedBytes } from '../../base/processes/memory.js';
import { kubernetesBytes, kubernetesObjectIn } from '../calls/conventions/kubernetes.js';
import { type DecodedText, decodedText } from '../calls/text-encodings.js';
import type { ChunkMark } from '../calls/wire.js';

type TextEdit = (text: string, isText: boolean) => string;

function editKubernetesObject(bytes: Buffer, json: string, edit: TextEdit): Buffer {
  const edited = edit(json, true);
  return edited === json ? bytes : kubernetesBytes(parseJson(edited) as JsonObject);
}

/** Undefined when nothing changes. The text before the edit is out of reach once this returns. */
function editedText(bytes: Buffer, edit: TextEdit): DecodedText | undefined {
  const decoded = decodedText(bytes);
  const text = edit(decoded.text, decoded.encoding !== 'latin1');
  return text === decoded.text ? undefined : { ...decoded, text };
}

/** Edits a body as text. Bytes that the edit does not touch stay as they are, in any encoding or none. */
export function editBody(bytes: Buffer, edit: TextEdit): Buffer {
  if (bytes.length === 0) return bytes;
  const object = kubernetesObjectIn(bytes);
  if (object) return editKubernetesObject(bytes, stringifyJson(object), edit);
  const edited = editedText(bytes, edit);
  if (!edited) return bytes;
  const encoded = bytesOfText(edited.text, edited.encoding);
  return edited.isBigEndian ? encoded.swap16() : sharedBytes(encoded);
}

const NEWLINE = 0x0a;

/** Moves a stream's marks to the same lines of its edited body. */
export function moveMarks(marks: readonly ChunkMark[], before: Buffer, after: Buffer): ChunkMark[] {
  let [old, moved] = [0, 0];
  return marks.map(([ms, end]) => {
    for (let at = before.indexOf(NEWLINE, old); at !== -1 && at < end; at = before.indexOf(NEWLINE, old)) {
      old = at + 1;
      moved = after.indexOf(NEWLINE, moved) + 1 || after.length;
    }
    return [ms, end === before.length ? after.length : moved];
  });
}
