import { CLOUDFLARE_JEV, type JudgeSettings } from '../../../project/config/judge-settings.js';
import { invalidReply, JudgeFault } from './backend.js';

const JEV_ALIASES = ['jev-latest', 'jev-preview', CLOUDFLARE_JEV];
/** What a chat API adds to a model's name to say which snapshot answered. */
const SNAPSHOT = /([-@](\d{4}-?\d\d-?\d\d|\d{4})|[-:]latest|-0)$/;

function isAskedFor(resolved: string, { backend, model, resolvedModel }: JudgeSettings): boolean {
  if (resolvedModel) return resolved === resolvedModel;
  if (resolved === model) return true;
  if (backend === 'jev') return JEV_ALIASES.includes(model) && resolved.startsWith('jev-');
  return resolved.replace(SNAPSHOT, '') === model.replace(/([-:]latest|-0)$/, '');
}

/** Thresholds are tuned to one model, so another's scores do not count. */
export function requirePinnedModel(resolved: string | null, settings: JudgeSettings): void {
  if (resolved === null) throw invalidReply('model: missing');
  if (isAskedFor(resolved, settings)) return;
  const setting = settings.backend === 'jev' && !settings.resolvedModel ? 'model' : 'resolvedModel';
  throw new JudgeFault(
    'model_changed',
    `the model ${resolved} answered, not ${settings.resolvedModel ?? settings.model}; to accept it, set judge.${setting}`,
  );
}
