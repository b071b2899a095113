import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { readBytes } from '../../../base/files/text.js';
import { plural } from '../../../base/text/figures.js';
import { bodyView } from '../../../evaluation/report/html/call-views.js';
import type { PackedPage } from '../../../evaluation/report/html/document.js';
import { Packs } from '../../../evaluation/report/html/packs.js';
import type { Calls, CallsPage, CallsPart } from '../../../evaluation/report/html/page.js';
import type { Project } from '../../../project/config/project.js';
import { takeEntries } from '../../../proxy/journal/take-entries.js';
import { planSessions, type SessionPlan } from '../../../proxy/session/plan.js';
import { isMadeWith, type Take } from '../../../traffic/recordings/format.js';
import { upstreamFacts } from '../calls-pages.js';
import { type RecordingFiles, readRecordingFiles } from './files.js';
import { addedByExplore, TakePaths } from './paths.js';
import { takeCalls } from './take-calls.js';

function countOf({ calls }: Calls): string {
  const sent = calls.filter(({ via }) => !via);
  const writes = sent.filter(({ kind, effect }) => kind === 'tool' && effect === 'write');
  return `${plural(sent.length, 'call')}, ${plural(writes.length, 'write')}`;
}

async function takePart(take: Take, paths: TakePaths, plan: SessionPlan, packs: Packs): Promise<CallsPart> {
  const entries = await takeEntries(take, plan);
  const parting = paths.add(take.id, entries);
  const content = takeCalls(take, entries, packs.shower('whole'), (seq) =>
    seq === parting?.seq ? parting.text : undefined,
  );
  return {
    id: take.id,
    name: `Take ${take.id}`,
    note: [countOf(content), take.case && `case ${take.case}`, take.imported && 'imported']
      .filter(Boolean)
      .join(' · '),
    time: take.recordedAt,
    parting,
    place: packs.add(content),
  };
}

/** The visits of one file share their calls, so each is shown once, as it is stored. */
async function exploredParts(
  { recording, explored }: RecordingFiles,
  plan: SessionPlan,
  packs: Packs,
): Promise<CallsPart[]> {
  const added = addedByExplore(plan.index);
  const parts: CallsPart[] = [];
  for (const [id, file] of explored) {
    const time = file.visits.at(-1)?.recordedAt;
    const take = {
      ...file,
      recording: recording.name,
      id,
      explored: id,
      recordedAt: time ?? new Date(0).toISOString(),
    };
    const content = takeCalls(
      take,
      await takeEntries(take, plan),
      packs.shower('whole'),
      (_seq, stored) => stored && added.get(stored),
    );
    const isUsed = isMadeWith(file, recording.head.pins);
    const count = file.calls.filter((call) => added.has(call)).length;
    parts.push({
      id: `explored/${id}`,
      name: `Explored ${id}`,
      note: countOf(content),
      time,
      parting: isUsed ? { text: `Adds ${plural(count, 'answer')} that no take has` } : undefined,
      problem: isUsed ? undefined : 'It was explored under other tool definitions, so replay passes it over.',
      place: packs.add(content),
    });
  }
  return parts;
}

function otherPart(dir: string, file: string, problem: string | undefined, packs: Packs): CallsPart {
  const bytes = readBytes(join(dir, file));
  const value = isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') };
  const rest = [{ name: 'The file', text: bodyView(value, undefined, packs.shower('whole')) }];
  const place = packs.add({ calls: [], turns: [], rest } satisfies Calls);
  return { id: file, name: file, note: plural(bytes.length, 'byte'), problem, place };
}

/** All that a recording's folder holds, with its calls understood as replay would understand them. */
export async function recordingPage(project: Project, name: string): Promise<PackedPage> {
  const files = readRecordingFiles(project, name);
  const { recording, others } = files;
  const { head, takes, dir } = recording;
  const given = { recordings: [recording], pins: head.pins };
  const plan = await planSessions(project, { mode: 'replay', recordings: [name], given });
  const packs = new Packs();
  const paths = new TakePaths(plan.index);
  const parts: CallsPart[] = [];
  for (const take of takes) parts.unshift(await takePart(take, paths, plan, packs));
  parts.push(...(await exploredParts(files, plan, packs)));
  for (const [file, problem] of others) parts.push(otherPart(dir, file, problem, packs));
  const facts: CallsPage['facts'] = upstreamFacts(head.upstreams);
  for (const { file, manifest } of head.pins)
    facts.push([
      `Pinned to ${file}`,
      `${plural(manifest.tools.length, 'tool')}, ${manifest.hash.slice(0, 19)}…`,
    ]);
  return { packs, page: { kind: 'calls', title: `Recording ${name}`, facts, parts } };
}
