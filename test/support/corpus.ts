import { resolve } from 'node:path';
import { ROOT } from './project.js';

export const CORPUS = resolve(process.env.CORPUS_DIR ?? resolve(ROOT, '../shared/corpus'));
