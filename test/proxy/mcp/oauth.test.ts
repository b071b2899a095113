import { createHash } from 'node:crypto';
import {
  auth,
  Client,
  ClientCredentialsProvider,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { expect, test } from 'vitest';
import { send, startApi } from '../../support/api.js';
import { makeProject } from '../../support/project.js';
import { during, filesHolding } from '../../support/proxy.js';

const TOKEN = 'at-7f3c9a1e5b2d8046aa91';
const SECRET = 'cs-91b7e3d5f0a2c8461d3e';
const CALLBACK = 'http://127.0.0.1/callback';

/** An MCP server that wants a token, and an authorization server that checks the resource and PKCE. */
async function protectedServer(isApart) {
  let challenge;
  const login = ({ url, body }, response) => {
    const { pathname, searchParams } = new URL(url, issuer);
    const sent = pathname.endsWith('/token') ? new URLSearchParams(body.toString()) : searchParams;
    if (pathname === '/.well-known/oauth-authorization-server/tenant')
      return {
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        registration_endpoint: `${issuer}/register`,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
        authorization_response_iss_parameter_supported: true,
      };
    if (pathname === '/tenant/register') return { ...JSON.parse(body), client_id: 'agent' };
    if (sent.get('resource') !== resource)
      return void response.writeHead(400).end('{"error":"invalid_target"}');
    if (pathname === '/tenant/authorize') {
      challenge = sent.get('code_challenge');
      const back = new URLSearchParams({ code: 'c0de', state: sent.get('state'), iss: issuer });
      return void response.writeHead(302, { location: `${CALLBACK}?${back}` }).end();
    }
    if (
      sent.has('code') &&
      createHash('sha256').update(sent.get('code_verifier')).digest('base64url') !== challenge
    )
      return void response.writeHead(400).end('{"error":"invalid_grant"}');
    return { access_token: TOKEN, token_type: 'Bearer', expires_in: 3600 };
  };
  const server = await startApi((request, response) => {
    if (request.url === '/.well-known/oauth-protected-resource/mcp')
      return { resource, authorization_servers: [issuer] };
    if (request.url !== '/mcp') return login(request, response);
    const asking = `Bearer resource_metadata="${server.url}/.well-known/oauth-protected-resource/mcp"`;
    if (request.headers.authorization !== `Bearer ${TOKEN}`)
      return void response.writeHead(401, { 'www-authenticate': asking }).end();
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const { id, method, params } = request.json();
    if (id === undefined) return void response.writeHead(202).end();
    const serverInfo = { name: 'shop', version: '1' };
    const result =
      method === 'initialize'
        ? { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo }
        : { content: [{ type: 'text', text: 'in stock' }] };
    return { jsonrpc: '2.0', id, result };
  });
  const authServer = isApart ? await startApi(login) : server;
  const [issuer, resource] = [`${authServer.url}/tenant`, `${server.url}/mcp`];
  return { resource, authServer, requests: () => server.requests.length + authServer.requests.length };
}

async function callTool(url, authProvider) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { authProvider }));
  const { content } = await client.callTool({ name: 'get_stock', arguments: {} });
  await client.close();
  return content[0].text;
}

const asMachine = (url) =>
  callTool(url, new ClientCredentialsProvider({ clientId: 'agent', clientSecret: SECRET }));

async function asPerson(url) {
  const kept = { state: crypto.randomUUID() };
  const keeping = (name) => (value) => void Object.assign(kept, { [name]: value });
  const provider = {
    redirectUrl: CALLBACK,
    clientMetadata: { redirect_uris: [CALLBACK] },
    state: () => kept.state,
    clientInformation: () => kept.client,
    saveClientInformation: keeping('client'),
    tokens: () => kept.tokens,
    saveTokens: keeping('tokens'),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keeping('verifier'),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keeping('discovery'),
    redirectToAuthorization: keeping('page'),
  };
  await expect(callTool(url, provider)).rejects.toThrow('Unauthorized');
  const back = new URL((await fetch(kept.page, { redirect: 'manual' })).headers.get('location')).searchParams;
  expect(back.get('state')).toBe(kept.state);
  await auth(provider, { serverUrl: url, authorizationCode: back.get('code'), iss: back.get('iss') });
  return callTool(url, provider);
}

test.each([
  ['client credentials, on another origin', asMachine, true, ''],
  ['an authorization code, on another origin, in a named session', asPerson, true, '/_session/s'],
  ['an authorization code, on the same origin', asPerson, false, ''],
])(
  'the official client logs in with %s, and replay makes no live call',
  async (_name, logIn, isApart, prefix) => {
    const [{ resource, requests }, project] = [await protectedServer(isApart), makeProject()];
    const act = ({ url }) => logIn(url.replace(/\/mcp$/, `${prefix}/mcp`));
    expect(await during(project, ['record', '--upstream', resource], act)).toMatchObject({
      code: 0,
      value: 'in stock',
    });
    const before = requests();
    expect(await during(project, ['replay'], act)).toMatchObject({ code: 0, value: 'in stock' });
    expect(requests()).toBe(before);
    expect(filesHolding(project, [TOKEN, SECRET])).toEqual([]);
  },
);

test('a login server is reached only once an upstream has named it, and a browser is sent to its own pages', async () => {
  const { resource, authServer } = await protectedServer(true);
  await during(makeProject(), ['record', '--upstream', resource], async ({ url }) => {
    const { origin } = new URL(url);
    const page = `/_origin/http/127.0.0.1:${authServer.port}/tenant/authorize?resource=${encodeURIComponent(url)}`;
    expect((await send(origin, page)).status).toBe(400);
    await send(origin, '/.well-known/oauth-protected-resource/mcp');
    const { headers } = await send(origin, page, { headers: { 'sec-fetch-mode': 'navigate' } });
    expect(headers.location).toBe(
      `${authServer.url}/tenant/authorize?resource=${encodeURIComponent(resource)}`,
    );
  });
  expect(authServer.requests).toEqual([]);
});
