import { once } from 'node:events';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import dynalite from 'dynalite';
import { expect, onTestFinished, test } from 'vitest';
import { expectFaithfulReplay, nodeAgentFile } from './scenario.js';

const credentials = {
  accessKeyId: 'AKIAMADEUP7Q2XK4N9ZT',
  secretAccessKey: 'mAdeUp5ecret/K7MDENG+bPxRfiCY9q2LzW8vTn4',
};
const STORED_PASSWORD = 'made-up-Zq81xLw0pT5v';
const TABLES = { orders: ['id'], refunds: ['orderId', 'refundId'] };
const ORDERS = [
  { id: { S: 'order-7' }, state: { S: 'delivered' }, total: { N: '40' } },
  { id: { S: 'order-8' }, state: { S: 'open' }, total: { N: '15' } },
  { id: { S: 'settings' }, password: { S: STORED_PASSWORD } },
];

async function createTable(db, TableName, keys) {
  await db.createTable({
    TableName,
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: keys.map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
    KeySchema: keys.map((AttributeName, at) => ({ AttributeName, KeyType: at ? 'RANGE' : 'HASH' })),
  });
  await expect.poll(async () => (await db.describeTable({ TableName })).Table.TableStatus).toBe('ACTIVE');
}

test("DynamoDB replays for AWS's SDK: an order is refunded under a new id", async () => {
  const server = dynalite({ createTableMs: 0, deleteTableMs: 0 }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const db = new DynamoDB({ endpoint: url, region: 'us-east-1', credentials, defaultsMode: 'standard' });
  const tables = async () => (await db.listTables({})).TableNames;
  async function stop() {
    db.destroy();
    if (server.listening) await new Promise((closed) => server.close(closed));
  }
  onTestFinished(stop);

  await expectFaithfulReplay({
    config: { upstreams: { dynamodb: url } },
    agent: nodeAgentFile('dynamodb.mjs'),
    env: { SERVICE_URL: url, AWS_EC2_METADATA_DISABLED: 'true' },
    credentials: {
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    },
    secrets: [STORED_PASSWORD],
    minted: /^(requestId|extendedRequestId|TableId)$/,
    denied: { tool: 'DeleteItem' },
    async reset() {
      for (const TableName of await tables()) await db.deleteTable({ TableName });
      await expect.poll(tables).toEqual([]);
      for (const [name, keys] of Object.entries(TABLES)) await createTable(db, name, keys);
      for (const Item of ORDERS) await db.putItem({ TableName: 'orders', Item });
    },
    isIntact: async () =>
      'Item' in (await db.getItem({ TableName: 'orders', Key: { id: { S: 'order-7' } } })),
    stop,
  });
});
