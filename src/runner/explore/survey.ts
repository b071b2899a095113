import { objectAt } from '../../base/json/paths.js';
import type { Json, JsonObject } from '../../base/json/value.js';
import { remembering } from '../../base/remember.js';
import type { Case } from '../../project/config/cases.js';
import type { Project } from '../../project/config/project.js';
import { readManifest } from '../../project/manifest/read.js';
import { partsOf } from '../../project/manifest/schema.js';
import { propertySchema } from '../../project/manifest/schema-args.js';
import { takeEntries } from '../../proxy/journal/take-entries.js';
import { planSessions, type SessionPlan } from '../../proxy/session/plan.js';
import type { Call, Upstream } from '../../traffic/calls/call.js';
import { answerOf, type IndexedTake } from '../../traffic/replay/recorded.js';
import { writeEvidence } from '../../traffic/replay/write-evidence.js';
import { AgentHabits, type TakeLesson, toolKeyOf } from './guess/habits.js';
import type { ToolSketch } from './guess/slots.js';
import { ModelNames } from './model-names.js';
import type { ToolRecord } from './permission.js';
import { plannedCallOf, witnessedCallOf } from './planned-calls.js';
import { routeOfTool } from './requests.js';

/** Habits show in a case's newest takes as well as in all. */
const MAX_TAKES_LEARNED = 10;

export const inputOf = ({ turns, input }: Case): Json => turns ?? input ?? null;

/** The takes that an agent made for this case, the newest first. Cases may share a recording. */
export function ownTakes(one: Case, { index }: SessionPlan): IndexedTake[] {
  const real = index.takes.filter(({ file }) => !file.explored && !file.fixture).reverse();
  const own = real.filter(({ file }) => (file.case ?? one.id) === one.id);
  return own.length > 0 ? own : real;
}

function sketchesIn({ name: upstream, manifest }: Upstream): ToolSketch[] {
  const documents = [{ $defs: manifest?.definitions ?? {} }];
  return (manifest?.tools ?? []).map((definition) => {
    const parts = partsOf(definition.inputSchema, [definition.inputSchema, ...documents]);
    const schemaOf = (arg: string): JsonObject => {
      const schema = propertySchema(definition, arg, manifest);
      const branches = partsOf(schema, [schema ?? {}, ...documents], ['allOf', 'anyOf', 'oneOf']);
      return Object.assign({}, ...branches.filter(({ type }) => type !== 'null').reverse());
    };
    const names = parts.flatMap(({ properties }) => Object.keys(objectAt(properties)));
    return {
      upstream,
      tool: definition.name,
      required: parts.flatMap(({ required }) => [required ?? []].flat().map(String)),
      schemas: Object.fromEntries(names.map((arg) => [arg, schemaOf(arg)])),
      ignored: [],
    };
  });
}

/** What the recordings and manifests of all cases show. Only real takes count, so exploring does not change it. */
export class ProjectSurvey implements ToolRecord {
  readonly called = new Set<string>();
  readonly disguisedWrites = new Map<string, string>();
  readonly modelNames = new ModelNames();
  readonly sketches = new Map<string, ToolSketch>();
  /** One recorded call of each tool. */
  readonly examples: Call[] = [];
  private readonly lessons: TakeLesson[] = [];
  private readonly readManifest = remembering(readManifest);
  private learned: AgentHabits | undefined;

  constructor(
    readonly project: Project,
    private readonly manifest: string | undefined,
  ) {}

  /** The case's recordings as they are on disk now. */
  planOf({ id, recordings }: Case, mode: 'replay' | 'record', withLiveTurns = false): Promise<SessionPlan> {
    const { manifest, readManifest } = this;
    return planSessions(this.project, {
      mode,
      recordings,
      mayBeMissing: true,
      case: id,
      manifest,
      readManifest,
      withLiveTurns,
    });
  }

  private sketch(sketch: ToolSketch, { upstreams }: SessionPlan): void {
    const { tools } = this.project.config;
    const upstream = upstreams.find(({ name }) => name === sketch.upstream);
    const config = tools[sketch.tool];
    if (
      !upstream ||
      this.sketches.has(toolKeyOf(sketch)) ||
      (config?.upstream ?? upstream.name) !== upstream.name
    )
      return;
    const route = routeOfTool(sketch.tool, upstream, tools);
    const inPath = [...(route ?? '').matchAll(/\{[+*]?([^}+*]+)/g)].map(([, name]) => name as string);
    const required = [...new Set([...sketch.required, ...inPath])];
    const ignored = [...upstream.ignore, ...(config?.ignore ?? [])];
    this.sketches.set(toolKeyOf(sketch), { ...sketch, route, required, ignored });
  }

  private async learnModelNames(take: IndexedTake, plan: SessionPlan): Promise<void> {
    if (!take.calls.some(({ subject }) => subject.kind === 'model')) return;
    const byPosition = new Map(take.calls.map((recorded) => [recorded.position, recorded]));
    for (const entry of await takeEntries(take.file, plan)) {
      const recorded = entry.via ? undefined : byPosition.get((entry.source?.call ?? 0) - 1);
      if (recorded?.subject.kind === 'tool') this.modelNames.learn(take.resolve(recorded), entry);
    }
  }

  async add(one: Case, plan: SessionPlan): Promise<void> {
    for (const sketch of plan.upstreams.flatMap(sketchesIn)) this.sketch(sketch, plan);
    for (const take of ownTakes(one, plan).slice(0, MAX_TAKES_LEARNED)) {
      await this.learnModelNames(take, plan);
      const calls = take.calls.flatMap((recorded) => {
        if (!recorded.answered || recorded.subject.kind !== 'tool') return [];
        const call = take.resolve(recorded);
        const planned = plannedCallOf(call);
        const key = toolKeyOf(planned);
        const evidence = call.effect === 'read' ? writeEvidence(plan.index, recorded) : undefined;
        if (evidence || answerOf(recorded).status === 201)
          this.disguisedWrites.set(key, evidence ?? 'it was answered 201 Created');
        if (!this.called.has(key)) this.examples.push(call);
        this.called.add(key);
        this.sketch({ ...planned, required: Object.keys(planned.args), schemas: {}, ignored: [] }, plan);
        return [witnessedCallOf(call, answerOf(recorded)) ?? planned];
      });
      this.lessons.push({ case: one.id, input: inputOf(one), calls });
    }
    // A tool that only the config binds.
    for (const [tool, { http }] of Object.entries(this.project.config.tools))
      for (const { name } of http ? plan.upstreams : [])
        this.sketch({ upstream: name, tool, required: [], schemas: {}, ignored: [] }, plan);
  }

  /** Ask for it once every case is added. */
  get habits(): AgentHabits {
    this.learned ??= new AgentHabits(this.lessons, this.sketches, new Date().getFullYear());
    return this.learned;
  }
}
