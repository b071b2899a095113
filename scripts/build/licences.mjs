import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice|copyrightnotice)/i;

function notice(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  const credit = author ? ` Its author is ${author.name ?? author}.` : '';
  const body = texts.join('\n\n') || `The package has no licence file.${credit}`;
  return `${name} ${version}${license ? ` (${license})` : ''}\n\n${body}\n`;
}

/** The licence of every package that esbuild read for these bundles. */
export function writeLicences(metafiles, file) {
  const inputs = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((input) => PACKAGE_FOLDER.exec(input) ?? []));
  const notices = [...new Set([...folders].map(notice))].sort();
  const heading = 'The files in this folder include code from these packages.\n';
  writeFileSync(file, [heading, ...notices].join(`\n${'-'.repeat(80)}\n\n`));
}
