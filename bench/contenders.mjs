// How each recorder is started, in its fastest setting that gives right answers here.
// `fill` writes a peer's own files, because recording 10,000 calls would take it minutes.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { TOOLREEL } from './servers.mjs';

const PEERS = resolve(process.env.BENCH_PEERS ?? join(import.meta.dirname, 'peers'));
const NPM_PEERS = ['talkback@4.2.0', 'proxay@1.9.0', '@mbtest/mountebank@2.9.2', 'wiremock@3.13.2'];
const inPeers = (path) => join(PEERS, 'node_modules', path);
const node = (...args) => [process.execPath, '--require', join(import.meta.dirname, 'loopback.cjs'), ...args];
const JSON_TYPE = { 'content-type': 'application/json' };

function write(file, value) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(value));
}

export const toolreel = {
  name: 'Toolreel',
  record: (port, api) => [process.execPath, TOOLREEL, 'record', '--port', port, '--upstream', api],
  replay: (port) => [process.execPath, TOOLREEL, 'replay', '--port', port],
};

export const bare = {
  name: 'bare node:http',
  replay: (port) => [process.execPath, join(import.meta.dirname, 'bare.mjs'), port, 'constant'],
  fill() {},
};

/** With no header allowed, talkback compares bodies as bytes. */
function talkbackWith(port, host, record) {
  const options = {
    host,
    port,
    record,
    path: 'tapes',
    silent: true,
    summary: false,
    allowHeaders: [],
  };
  return node('-e', `require(${JSON.stringify(inPeers('talkback'))})(${JSON.stringify(options)}).start()`);
}

function mountebankWith(port, dir, stubs = JSON.parse(readFileSync(join(dir, 'stubs.json'), 'utf8'))) {
  write(join(dir, 'mb.json'), { imposters: [{ protocol: 'http', port, host: '127.0.0.1', stubs }] });
  const options = [
    '--port',
    port - 1,
    '--host',
    '127.0.0.1',
    '--configfile',
    'mb.json',
    '--noParse',
    '--nologfile',
    '--loglevel',
    'error',
  ];
  return node(inPeers('@mbtest/mountebank/bin/mb'), 'start', ...options);
}

const WIREMOCK = inPeers('wiremock/build/wiremock-standalone-3.13.2.jar');
const wiremockWith = (port) => [
  'java',
  '-jar',
  WIREMOCK,
  '--port',
  port,
  '--bind-address',
  '127.0.0.1',
  '--disable-request-logging',
];
const MITMDUMP = join(PEERS, 'conda/bin/mitmdump');
const mitmWith = (port, api) => [
  MITMDUMP,
  '-q',
  '--listen-host',
  '127.0.0.1',
  '-p',
  port,
  '--mode',
  `reverse:${api}`,
  '--set',
  'confdir=conf',
];
const proxayWith = (port) => node(inPeers('proxay/dist/cli.js'), '-p', port, '-t', 'tapes');

const ALL_PEERS = [
  {
    name: 'talkback',
    needs: inPeers('talkback'),
    record: (port, api) => talkbackWith(port, api, 'NEW'),
    replay: (port, api) => talkbackWith(port, api, 'DISABLED'),
    fill(dir, calls) {
      calls.forEach(({ path, body, answer }, n) => {
        const res = {
          status: 200,
          headers: { 'content-type': ['text/plain'], 'content-length': [String(answer.length)] },
          body: answer,
        };
        // talkback indents a JSON body before it compares it.
        const indented = Buffer.from(JSON.stringify(JSON.parse(body), null, 2));
        write(join(dir, `tapes/${n}.json5`), {
          meta: { resHumanReadable: true },
          req: { url: path, method: 'POST', headers: {}, body: indented.toString('base64') },
          res,
        });
      });
    },
  },
  {
    name: 'proxay',
    needs: inPeers('proxay'),
    record: (port, api) => [...proxayWith(port), '-m', 'record', '-h', api],
    replay: (port) => [...proxayWith(port), '-m', 'replay'],
    fill(dir, calls) {
      const message = (data) => ({
        headers: JSON_TYPE,
        body: { encoding: 'utf8', data, compression: 'none' },
      });
      const tape = calls.map(({ path, body, answer }) => ({
        request: { method: 'POST', path, ...message(body) },
        response: { status: { code: 200 }, ...message(answer) },
      }));
      write(join(dir, 'tapes/default.yml'), { http_interactions: tape });
    },
  },
  {
    name: 'mountebank',
    needs: inPeers('@mbtest/mountebank'),
    record: (port, to, dir) =>
      mountebankWith(port, dir, [
        { responses: [{ proxy: { to, predicateGenerators: [{ matches: { path: true, body: true } }] } }] },
      ]),
    replay: (port, _api, dir) => mountebankWith(port, dir),
    fill(dir, calls) {
      const headers = { ...JSON_TYPE, connection: 'keep-alive' };
      write(
        join(dir, 'stubs.json'),
        calls.map(({ path, body, answer }) => ({
          predicates: [{ equals: { path, body }, caseSensitive: true }],
          responses: [{ is: { headers, body: answer } }],
        })),
      );
    },
  },
  {
    name: 'WireMock',
    needs: WIREMOCK,
    record: (port, api) => [...wiremockWith(port), '--proxy-all', api, '--record-mappings'],
    replay: (port) => [...wiremockWith(port), '--no-request-journal'],
    fill(dir, calls) {
      const mappings = calls.map(({ path, body, answer }) => ({
        request: { method: 'POST', url: path, bodyPatterns: [{ binaryEqualTo: btoa(body) }] },
        response: { status: 200, headers: JSON_TYPE, body: answer },
      }));
      write(join(dir, 'mappings/all.json'), { mappings });
    },
  },
  {
    name: 'mitmproxy',
    needs: MITMDUMP,
    record: (port, api) => [...mitmWith(port, api), '-w', 'flows'],
    replay: (port, api) => [
      ...mitmWith(port, api),
      '-S',
      'flows',
      ...['server_replay_reuse=true', 'server_replay_extra=404', 'connection_strategy=lazy'].flatMap(
        (option) => ['--set', option],
      ),
    ],
  },
];

/** Peers are no dependency of the project. With none at hand, talkback is fetched into bench/peers. */
export function installedPeers(installAll) {
  const present = () => ALL_PEERS.filter(({ needs }) => existsSync(needs));
  if (installAll || present().length === 0) {
    execFileSync(
      'npm',
      ['install', '--prefix', PEERS, '--ignore-scripts', ...NPM_PEERS.slice(0, installAll ? undefined : 1)],
      { stdio: 'inherit' },
    );
  }
  return present();
}
