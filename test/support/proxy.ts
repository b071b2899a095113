import { readFileSync } from 'node:fs';
import { send, startApi } from './api.js';
import { makeProject } from './project.js';

/** Starts the built command serving on free ports. */
export async function serve(project, args, options = {}) {
  const running = project.start([...args, '--port', '0'], options);
  await running.waitFor(/is ready.*\n(.* on http.*\n)+/);
  const urls = Object.fromEntries(
    [...running.output.stderr.matchAll(/^ {2}(.+) on (http\S+)$/gm)].map(([, name, url]) => [name, url]),
  );
  const [url] = Object.values(urls);
  return {
    ...running,
    url,
    urls,
    send: (path, request = {}) => send(url, path, request),
    stop(signal = 'SIGTERM') {
      running.child.kill(signal);
      return running.done;
    },
  };
}

/** Serves, runs `act` against the proxy, and stops. */
export async function during(project, args, act, options = {}) {
  const proxy = await serve(project, args, options);
  const value = await act(proxy);
  return { value, ...(await proxy.stop()) };
}

/** Records what `act` sends to an API with this handler. The API keeps running, so a test can show that it is left alone. */
export async function recorded(handler, act, files = {}) {
  const api = await startApi(handler);
  const project = makeProject(files);
  const record = (again, ...args) => during(project, ['record', '--upstream', api.url, ...args], again);
  const first = await record(act);
  if (first.code !== 0) throw new Error(first.stderr);
  return {
    api,
    project,
    first,
    record,
    replay: (again, ...args) => during(project, ['replay', ...args], again),
  };
}

export async function trajectory(project, ...args) {
  const { stdout, stderr, code } = await project.run(['trajectory', '--json', ...args]);
  if (code !== 0) throw new Error(stderr);
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** The files of a project, the journal included, that hold any of these texts. */
export function filesHolding(project, texts) {
  return project.files().flatMap((file) => {
    const bytes = readFileSync(project.path(file));
    return texts.filter((text) => bytes.includes(text)).map((text) => `${file}: ${text}`);
  });
}

/** Sends the requests one after another; each is a path, or a path and options. */
export const inTurn =
  (...requests) =>
  async (proxy) => {
    const answers = [];
    for (const request of requests) answers.push(await proxy.send(...[request].flat()));
    return answers;
  };

export const statuses = ({ value }) => value.map(({ status }) => status);
export const texts = ({ value }) => value.map(({ text }) => text);

/** An agent as a command: JavaScript in which `url` is the proxy. */
export const nodeAgent = (script) => [
  '--',
  process.execPath,
  '--input-type=module',
  '-e',
  `const url = process.env.TOOLREEL_URL; ${script}`,
];
