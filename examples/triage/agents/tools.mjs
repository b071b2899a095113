/** Calls the operations API. Under Toolreel, OPS_URL is the proxy. */
export async function callTool(name, args) {
  const response = await fetch(`${process.env.OPS_URL}/${name}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(args),
  });
  return response.json();
}
