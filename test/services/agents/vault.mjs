import { freshName, inAnyOrder, perform, runClient, url, worded } from './variant.mjs';

const vaultAs = (token, ...args) =>
  runClient(process.env.CLIENT, args, {
    env: { ...process.env, VAULT_ADDR: url, VAULT_FORMAT: 'json', VAULT_TOKEN: token },
  });
const vault = (...args) => vaultAs(process.env.VAULT_TOKEN, ...args);
/** An agent that uses a secret does not repeat it. */
const withoutValues = ({ data }) => ({ ...data, data: Object.keys(data.data) });

await perform({
  async task() {
    const before = await inAnyOrder({
      names: () => vault('kv', 'list', 'secret/apps'),
      database: () => withoutValues(vault('kv', 'get', 'secret/apps/database')),
      policy: () => vault('policy', 'read', 'reader'),
    });
    const path = `secret/grants/${freshName('grant')}`;
    const reason = worded(
      'On call needs the database',
      'Database access for the night shift',
      'To look into slow queries',
      'For the "orders" incident',
    );
    const written = vault('kv', 'put', path, 'user=ada', `reason=${reason}`);
    const {
      client_token: token,
      accessor,
      ...issued
    } = vault('token', 'create', '-policy=reader', '-ttl=1h').auth;
    const after = await inAnyOrder({
      grant: () => vault('kv', 'get', path),
      grants: () => vault('kv', 'list', 'secret/grants'),
      asReader: () => withoutValues(vaultAs(token, 'kv', 'get', 'secret/apps/database')),
    });
    const revoked = vault('token', 'revoke', '-accessor', accessor);
    return { before, written, issued, after, revoked };
  },
  wrongId: () => vault('kv', 'get', 'secret/apps/mail'),
  remove: () => vault('kv', 'metadata', 'delete', 'secret/apps/database'),
});
