import { messageOf } from '../errors.js';
import { readOperatorFile } from '../fence/operator-files.js';
import { type HttpOptions, inUrl, isLoopback } from '../mcp/http/options.js';
import type { Settings } from './settings.js';
import { badConfig } from './values.js';

/** Checks the listener's settings as a whole. `token` stands in if none was set. */
export function httpOptions(settings: Settings, token: string): HttpOptions {
  const { host, tls_cert: cert, tls_key: key } = settings;
  if ((cert === undefined) !== (key === undefined)) throw badConfig('HTTPS needs both tls_cert and tls_key.');
  if (!isLoopback(host) && !cert && !settings.behind_proxy) {
    throw badConfig(
      `Plain HTTP on ${host} would send the token and files in the clear.`,
      'Set --tls-cert and --tls-key, or --behind-proxy if a proxy in front does TLS.',
    );
  }
  if (!/^[\x21-\x7e]+$/.test(settings.token ?? token))
    throw badConfig('The token must be printable ASCII, with no spaces.');
  const badHost = [host, ...settings.allowed_hosts].find(
    (name) => name.includes('/') || !URL.canParse(`http://${inUrl(name)}`),
  );
  if (badHost) throw badConfig(`"${badHost}" is not a host name, such as files.example.com.`);
  const badOrigin = settings.allowed_origins.find(
    (origin) => !URL.canParse(origin) || new URL(origin).origin === 'null',
  );
  if (badOrigin) throw badConfig(`"${badOrigin}" is not an origin, such as https://app.example.com.`);
  return {
    host,
    port: settings.port,
    token: settings.token ?? token,
    tls: cert && key ? { cert: readPem(cert), key: readPem(key) } : undefined,
    allowedHosts: settings.allowed_hosts,
    allowedOrigins: settings.allowed_origins.map((origin) => new URL(origin).origin),
    maxBodyBytes: settings.max_body_bytes,
    requestsPerSecond: settings.rate_limit,
    maxInFlight: settings.max_calls_in_flight,
  };
}

function readPem(path: string): Buffer {
  try {
    return readOperatorFile(path);
  } catch (error) {
    throw badConfig(`The TLS file cannot be read. ${messageOf(error)}`, 'Check the path and its permissions.');
  }
}
