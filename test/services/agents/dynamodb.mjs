import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { freshUuid, inAnyOrder, now, perform, url, worded } from './variant.mjs';

const db = new DynamoDB({ endpoint: url, region: 'us-east-1' });
const order = (id) => ({ TableName: 'orders', Key: { id: { S: id } } });

await perform({
  async task() {
    const before = await inAnyOrder({
      tables: () => db.listTables({}),
      table: () => db.describeTable({ TableName: 'orders' }),
      order: () => db.getItem(order('order-7')),
      other: () => db.getItem(order('order-8')),
      settings: () => db.getItem(order('settings')).then(({ Item }) => Object.keys(Item)),
    });
    const id = freshUuid();
    const Key = { orderId: { S: 'order-7' }, refundId: { S: id } };
    const reason = worded(
      'The parcel arrived damaged',
      'Damaged in transit, says the customer',
      'Broken on arrival',
      'The box was "crushed"',
    );
    const createdAt = now();
    await db.putItem({
      TableName: 'refunds',
      Item: {
        ...Key,
        amount: { N: '40' },
        reason: { S: reason },
        createdAt: { S: createdAt },
      },
    });
    const updated = await db.updateItem({
      ...order('order-7'),
      UpdateExpression: 'SET #state = :state, lastRefund = :refund',
      ExpressionAttributeNames: { '#state': 'state' },
      ExpressionAttributeValues: { ':state': { S: 'refunded' }, ':refund': { S: id } },
      ReturnValues: 'ALL_NEW',
    });
    const after = await inAnyOrder({
      refund: () => db.getItem({ TableName: 'refunds', Key }),
      order: () => db.getItem(order('order-7')),
      refunds: () =>
        db.query({
          TableName: 'refunds',
          KeyConditionExpression: 'orderId = :order',
          ExpressionAttributeValues: { ':order': { S: 'order-7' } },
        }),
    });
    return { before, updated, after, isOwnTime: after.refund.Item.createdAt.S === createdAt };
  },
  wrongId: () => db.getItem(order('order-9')),
  remove: () => db.deleteItem(order('order-7')),
});
