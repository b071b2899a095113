import { chownSync, copyFileSync } from 'node:fs';
import { makeProject } from '../../support/project.js';
import { freePort } from '../../support/suite.js';
import { answersOk, installed, jsonApi, outputOf, startServer } from './program.js';

const NOBODY = 65_534;

const settings = (dir, port) => `
RUN_MODE = prod
WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`;

/** Gitea refuses to run as root. Root's home is closed to others, so they get a copy of the program. */
function unprivilegedCommand(home) {
  if (process.getuid() !== 0) return [installed('gitea')];
  copyFileSync(installed('gitea'), home.path('gitea'));
  for (const name of ['.', 'app.ini']) chownSync(home.path(name), NOBODY, NOBODY);
  return ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups', home.path('gitea')];
}

/** An empty Gitea with one administrator, for the length of a test. `api('POST /user/repos', body)` calls it as that user. */
export async function startGitea() {
  const [port, home] = [await freePort(), makeProject()];
  home.write('app.ini', settings(home.dir, port));
  const [program, ...prefix] = unprivilegedCommand(home);
  const args = (line) => [...prefix, '-c', home.path('app.ini'), ...line.split(' ')];
  const options = { cwd: home.dir, env: { HOME: home.dir, USER: 'nobody' } };
  const [url, user, password] = [`http://127.0.0.1:${port}`, 'bot', 'made-up-Passw0rd-for-gitea'];

  const server = await startServer(program, args('web'), options, answersOk(`${url}/api/healthz`));
  const account = `--admin --username ${user} --password ${password} --email ${user}@example.com`;
  const created = await outputOf(
    program,
    args(`admin user create ${account} --must-change-password=false --access-token`),
    options,
  );
  const [token] = /\b[0-9a-f]{40}\b/.exec(created);
  const api = jsonApi(`${url}/api/v1`, { authorization: `token ${token}` });
  return { ...server, url, user, password, token, api };
}
