const PROXY_VARIABLES = ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY', 'http_proxy', 'https_proxy', 'all_proxy'];
const CA_VARIABLES = [
  'SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'NODE_EXTRA_CA_CERTS',
  'AWS_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'DENO_CERT',
  'npm_config_cafile',
];

/** The variables that lead curl, Python, Node and others to the forward proxy, and make them trust its CA. */
export function interceptVariables(
  proxyUrl: string,
  certificateFile: string,
  env: NodeJS.ProcessEnv,
): Record<string, string> {
  const preload = new URL('./intercept-preload.js', import.meta.url).href;
  return {
    ...Object.fromEntries(PROXY_VARIABLES.map((name) => [name, proxyUrl])),
    ...Object.fromEntries(CA_VARIABLES.map((name) => [name, certificateFile])),
    // Any host that is excepted here would be called live.
    NO_PROXY: '',
    no_proxy: '',
    TOOLREEL_PROXY: proxyUrl,
    NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --import=${preload}`.trim(),
  };
}
