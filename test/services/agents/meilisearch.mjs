import { Meilisearch } from 'meilisearch';
import { freshName, inAnyOrder, perform, url, worded } from './variant.mjs';

const client = new Meilisearch({ host: url, apiKey: process.env.MEILI_API_KEY });
const articles = client.index('articles');

await perform({
  async task() {
    const before = await inAnyOrder({
      vpn: () =>
        articles.search(
          worded('vpn setup laptop', 'laptop vpn setup', 'VPN setup on a laptop', 'setup laptop VPN'),
        ),
      refunds: () =>
        articles.search(worded('refund policy', 'Refund policy', 'policy for a refund', 'the refund policy')),
      article: () => articles.getDocument('vpn'),
      index: () => articles.getRawInfo(),
      keys: () => client.getKeys().then(({ results }) => results.map(({ name }) => name)),
    });
    const id = freshName('faq');
    const text = worded(
      'Install the client, then sign in.',
      'Sign in once the client is installed.',
      'Get the client and log in.',
      'First install, then "Connect".',
    );
    const enqueued = await articles.addDocuments([{ id, title: 'Remote access', text }]);
    const task = await client.tasks.waitForTask(enqueued.taskUid, { interval: 20, timeout: 60_000 });
    const after = await inAnyOrder({
      added: () => articles.getDocument(id),
      found: () => articles.search('remote access'),
      all: () => articles.getDocuments(),
    });
    return { before, enqueued, task, after };
  },
  wrongId: () => articles.getDocument('printer'),
  remove: () => articles.deleteDocument('vpn'),
});
