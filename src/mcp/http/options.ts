export interface HttpOptions {
  host: string;
  port: number;
  token: string;
  /** PEM. With none, it is plain HTTP. */
  tls: { cert: Buffer; key: Buffer } | undefined;
  allowedHosts: readonly string[];
  allowedOrigins: readonly string[];
  maxBodyBytes: number;
  requestsPerSecond: number;
  maxInFlight: number;
}

export function isLoopback(host: string): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|\[?::1\]?)$/i.test(host);
}

/** A host as it stands in a URL: an IPv6 address gets its brackets. */
export function inUrl(host: string): string {
  return /^[^[]*:.*:/.test(host) ? `[${host}]` : host;
}
