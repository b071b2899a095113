import { join } from 'node:path';
import { test } from 'vitest';
import { makeProject } from '../support/project.js';
import { agentFile, expectFaithfulReplay } from './scenario.js';
import { answersOk, freePorts, installed, outputOf, startServer } from './servers/program.js';

const [accessKey, secretKey] = ['AKIAMADEUP7Q2XK4N9ZT', 'mAdeUp5ecret/K7MDENG+bPxRfiCY9q2LzW8vTn4'];
const STORED_PASSWORD = 'made-up-Zq81xLw0pT5v';
const PORT_FLAGS = ['s3', 'master', 'volume', 'filer'].flatMap((part) => [
  `${part}.port`,
  `${part}.port.grpc`,
]);

async function startSeaweed() {
  const identities = [
    { name: 'bot', credentials: [{ accessKey, secretKey }], actions: ['Admin', 'Read', 'Write', 'List'] },
  ];
  const home = makeProject({ 's3.json': { identities } });
  const ports = await freePorts(PORT_FLAGS.length);
  const url = `http://127.0.0.1:${ports[0]}`;
  const args = [
    ...'server -s3 -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -s3.config=s3.json'.split(
      ' ',
    ),
    ...'-s3.port.iceberg=0 -master.volumeSizeLimitMB=16 -volume.max=32 -master.raftHashicorp'.split(' '),
    `-filer.localSocket=${home.path('filer.sock')}`,
    `-s3.localSocket=${home.path('s3.sock')}`,
    ...PORT_FLAGS.map((flag, at) => `-${flag}=${ports[at]}`),
  ];
  const options = { cwd: home.dir, env: { HOME: home.dir } };
  const { stop } = await startServer(
    installed('seaweedfs', 'weed'),
    args,
    options,
    answersOk(`${url}/status`),
  );
  return { url, stop, home };
}

test('S3 replays for boto3: objects are read, written under new keys, uploaded in parts and shared by link', async () => {
  const { url, stop, home } = await startSeaweed();
  const python = installed('boto3', 'python');
  const env = { SERVICE_URL: url, AWS_EC2_METADATA_DISABLED: 'true' };
  const credentials = { AWS_ACCESS_KEY_ID: accessKey, AWS_SECRET_ACCESS_KEY: secretKey };
  const manage = (argument) =>
    outputOf(python, [join(import.meta.dirname, 'servers/s3.py'), argument], {
      env: { ...env, ...credentials, HOME: home.dir },
    });

  await expectFaithfulReplay({
    config: { upstreams: { s3: url }, intercept: true },
    agent: [python, agentFile('s3.py')],
    env,
    credentials,
    secrets: [STORED_PASSWORD],
    denied: { tool: 'DELETE /reports/sales/q3.csv' },
    reset: () => manage(STORED_PASSWORD),
    isIntact: async () => (await manage('list')).includes('sales/q3.csv'),
    stop,
  });
});
