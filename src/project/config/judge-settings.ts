import { ToolreelError } from '../../base/errors.js';
import {
  JUDGE_APIS,
  JUDGE_KEY_VARIABLE,
  type JudgeApi,
  type JudgeBackend,
  type JudgeConfig,
  judgeSchema,
} from './judge.js';
import { type ModelPrices, type UpstreamConfig, upstreamUrl } from './proxy.js';

const PINNED_JEV = 'jev-1.13.0';
export const CLOUDFLARE_JEV = 'typesafe/jev';

export interface JudgeFlags {
  /** False under `--no-judge`. */
  judge?: boolean;
  judgeBackend?: JudgeBackend;
  judgeApi?: JudgeApi;
  judgeModel?: string;
  judgeUrl?: string;
  judgeAgain?: boolean;
}

export function namesJudge({ judge, judgeBackend, judgeApi, judgeModel, judgeUrl }: JudgeFlags): boolean {
  return judge !== false && Boolean(judgeBackend ?? judgeApi ?? judgeModel ?? judgeUrl);
}

type Env = NodeJS.ProcessEnv;
type Choice = Pick<JudgeConfig, 'backend' | 'api' | 'model' | 'url'>;

export interface JudgeSettings extends JudgeConfig {
  backend: JudgeBackend;
  api: JudgeApi;
  model: string;
  /** The whole URL that requests go to. */
  endpoint: string;
  keyEnv: string;
  /** Only a chat server of one's own may do without a credential. */
  needsKey: boolean;
  modelPrices?: ModelPrices;
}

const SERVICES: Record<JudgeApi, { urlEnv: string; origin: string }> = {
  typesafe: { urlEnv: 'TYPESAFE_BASE_URL', origin: 'https://api.typesafe.ai' },
  cloudflare: { urlEnv: 'CLOUDFLARE_BASE_URL', origin: 'https://api.cloudflare.com' },
  openai: { urlEnv: 'OPENAI_BASE_URL', origin: 'https://api.openai.com' },
  anthropic: { urlEnv: 'ANTHROPIC_BASE_URL', origin: 'https://api.anthropic.com' },
};

function backendOf({ backend, api, model }: Choice): JudgeBackend {
  if (backend) return backend;
  if (api) return JUDGE_APIS[api].backend;
  return model === undefined || /^(typesafe\/)?jev\b/.test(model) ? 'jev' : 'llm';
}

function apiOf(choice: Choice): JudgeApi {
  const { api, model = '', url } = choice;
  if (api) return api;
  if (backendOf(choice) === 'jev') {
    const isCloudflare = model === CLOUDFLARE_JEV || /\/\/api\.cloudflare\.com|\/accounts\//.test(url ?? '');
    return isCloudflare ? 'cloudflare' : 'typesafe';
  }
  const isAnthropic = url ? /\/\/api\.anthropic\.com|\/v1\/messages\/?$/.test(url) : /^claude/.test(model);
  return isAnthropic ? 'anthropic' : 'openai';
}

function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

/**
 * The config with the flags applied. Another backend or API inherits none of the first one's connection,
 * or one vendor's key would go to the other; a server on this machine may stand for both.
 */
function withFlags(config: JudgeConfig, flags: JudgeFlags, env: Env): JudgeConfig {
  const asked = {
    backend: flags.judgeBackend,
    api: flags.judgeApi,
    model: flags.judgeModel,
    url: flags.judgeUrl,
  };
  const given = Object.fromEntries(Object.entries(asked).filter(([, value]) => value !== undefined));
  const backend = asked.backend ?? (asked.api ? backendOf(asked) : backendOf(config));
  const chosen: JudgeConfig = { ...config, backend, ...given };
  if (asked.model && asked.model !== config.model) delete chosen.resolvedModel;
  if (backend === backendOf(config) && apiOf(chosen) === apiOf(config)) return chosen;

  for (const key of ['api', 'model', 'url', 'keyEnv', 'resolvedModel', 'parameters', 'maxChars'] as const) {
    if (!(key in given)) delete chosen[key];
  }
  if (!chosen.url && !env[SERVICES[apiOf(chosen)].urlEnv] && config.url && isLoopback(config.url)) {
    chosen.url = new URL(config.url).origin;
  }
  return chosen;
}

function baseUrlOf(api: JudgeApi, url: string | undefined, env: Env): string {
  const { urlEnv, origin } = SERVICES[api];
  const base = url ?? (env[urlEnv]?.trim() || origin);
  const fault = upstreamUrl.safeParse(base).error;
  if (fault) {
    throw new ToolreelError(
      'judge_unusable',
      `${url ? '--judge-url' : urlEnv} is not a base URL for the judge`,
      'Give one that starts with http:// or https:// and has no user, password or query.',
    );
  }
  return base.replace(/\/+$/, '');
}

function cloudflareEndpoint(base: string, env: Env): string {
  if (base.includes('/accounts/')) return `${base.replace(/\/ai(\/run)?$/, '')}/ai/run`;
  const account = env.CLOUDFLARE_ACCOUNT_ID?.trim();
  if (!account) {
    throw new ToolreelError(
      'judge_unusable',
      'the judge has no Cloudflare account',
      'Set CLOUDFLARE_ACCOUNT_ID, or grade with --no-judge.',
    );
  }
  const root = new URL(base).pathname === '/' ? `${base}/client/v4` : base;
  return `${root}/accounts/${encodeURIComponent(account)}/ai/run`;
}

/** People paste base URLs with and without `/v1`, and whole endpoints too. */
function endpointOf(api: JudgeApi, base: string, env: Env): string {
  switch (api) {
    case 'typesafe':
      return `${base.replace(/\/v1(\/systemone)?$/, '')}/v1/systemone`;
    case 'anthropic':
      return `${base.replace(/\/v1(\/messages)?$/, '')}/v1/messages`;
    case 'openai':
      if (new URL(base).pathname === '/') return `${base}/v1/chat/completions`;
      return `${base.replace(/\/chat\/completions$/, '')}/chat/completions`;
    case 'cloudflare':
      return cloudflareEndpoint(base, env);
  }
}

function keyVariableOf(config: JudgeConfig, env: Env): string {
  return config.keyEnv ?? (env[JUDGE_KEY_VARIABLE] ? JUDGE_KEY_VARIABLE : JUDGE_APIS[apiOf(config)].keyEnv);
}

/** Flags beat the config, which beats the variables that the service's own SDK reads. */
export function judgeSettings(config: JudgeConfig | undefined, flags: JudgeFlags, env: Env): JudgeSettings {
  const configured = config ?? judgeSchema.parse({});
  const chosen = withFlags(configured, flags, env);
  const backend = backendOf(chosen);
  const api = apiOf(chosen);
  if (JUDGE_APIS[api].backend !== backend) {
    throw new ToolreelError(
      'judge_unusable',
      `the ${backend} backend has no API "${api}"`,
      'Leave out --judge-backend.',
    );
  }
  const model = chosen.model ?? (backend === 'jev' ? PINNED_JEV : undefined);
  if (!model)
    throw new ToolreelError(
      'judge_unusable',
      'the llm judge has no model',
      'Set judge.model, or pass --judge-model.',
    );
  const base = baseUrlOf(api, chosen.url, env);
  // The judge's own variable holds the key of the configured service, and must reach no other.
  const isConfiguredApi = !config || api === apiOf(configured);
  return {
    ...chosen,
    backend,
    api,
    model,
    endpoint: endpointOf(api, base, env),
    keyEnv: isConfiguredApi ? keyVariableOf(chosen, env) : JUDGE_APIS[api].keyEnv,
    needsKey: backend === 'jev' || chosen.keyEnv !== undefined || base.startsWith(SERVICES[api].origin),
  };
}

/**
 * The variables that no agent may be given. A vendor's usual variable stays when the agent itself uses
 * that vendor, as an upstream with `env: OPENAI_BASE_URL` shows: then the key is the agent's own.
 */
export function judgeCredentialVariables(
  { judge, upstreams }: { judge?: JudgeConfig; upstreams: Record<string, UpstreamConfig> },
  env: Env,
  flags: JudgeFlags = {},
): string[] {
  const agentUrls = Object.values(upstreams).map((upstream) => upstream.env);
  const agentApis = (Object.keys(SERVICES) as JudgeApi[]).filter((api) =>
    agentUrls.includes(SERVICES[api].urlEnv),
  );
  const agentKeys = agentApis.map((api) => JUDGE_APIS[api].keyEnv);
  const names = [JUDGE_KEY_VARIABLE, JUDGE_APIS.typesafe.keyEnv];
  if (judge) names.push(keyVariableOf(judge, env));
  if (namesJudge(flags)) names.push(judgeSettings(judge, flags, env).keyEnv);
  return [...new Set(names)].filter((name) => !agentKeys.includes(name));
}

/** Every variable that may hold a judge's credential, whichever judge a flag picks. */
export function judgeSecretVariables(judge: JudgeConfig | undefined): string[] {
  const usual = Object.values(JUDGE_APIS).map(({ keyEnv }) => keyEnv);
  return [JUDGE_KEY_VARIABLE, ...usual, ...(judge?.keyEnv ? [judge.keyEnv] : [])];
}
