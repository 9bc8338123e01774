import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import {
  localhostAllowedHostnames,
  localhostAllowedOrigins,
  validateHostHeader,
  validateOriginHeader,
} from '@modelcontextprotocol/server';
import { FileJackError } from '../../errors.js';
import { type HttpOptions, inUrl } from './options.js';

/** A request that is turned away before it reaches the protocol. */
export class Refusal extends FileJackError {
  constructor(
    readonly status: number,
    ...details: ConstructorParameters<typeof FileJackError>
  ) {
    super(...details);
  }
}

const sha256 = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Who may call, and how fast. It keeps nothing about any one client. */
export class Admission {
  private readonly hosts: string[];
  private readonly tokenHash: Buffer;
  private second = 0;
  private requestsThisSecond = 0;

  constructor(private readonly options: HttpOptions) {
    const named = [options.host, ...options.allowedHosts].map((host) => new URL(`http://${inUrl(host)}`).hostname);
    this.hosts = [...localhostAllowedHostnames(), ...named.filter((host) => host !== '0.0.0.0' && host !== '[::]')];
    this.tokenHash = sha256(options.token);
  }

  /** Keeps out web pages, also those that reach loopback under a name of their own. */
  checkSource({ headers: { host, origin } }: IncomingMessage): void {
    if (!validateHostHeader(host, this.hosts).ok) {
      throw new Refusal(
        403,
        'PERMISSION_DENIED',
        `The Host "${host?.slice(0, 200)}" is not allowed.`,
        'Add it to allowed_hosts.',
      );
    }
    if (
      !validateOriginHeader(origin, localhostAllowedOrigins()).ok &&
      !this.options.allowedOrigins.includes(origin ?? '')
    ) {
      throw new Refusal(
        403,
        'PERMISSION_DENIED',
        `The Origin "${origin?.slice(0, 200)}" is not allowed.`,
        'Add it to allowed_origins.',
      );
    }
  }

  /** Strangers are refused first, so that they cannot use up the rate. */
  checkCaller({ headers: { authorization = '' } }: IncomingMessage): void {
    const [, token = ''] = /^Bearer +(\S+)$/i.exec(authorization) ?? [];
    if (!timingSafeEqual(sha256(token), this.tokenHash)) {
      throw new Refusal(
        401,
        'PERMISSION_DENIED',
        'The bearer token is missing or wrong.',
        'Send "Authorization: Bearer TOKEN".',
      );
    }
    const second = Math.floor(performance.now() / 1000);
    this.requestsThisSecond = second === this.second ? this.requestsThisSecond + 1 : 1;
    this.second = second;
    if (this.requestsThisSecond > this.options.requestsPerSecond) {
      throw new Refusal(
        429,
        'BUSY',
        `More than ${this.options.requestsPerSecond} requests a second (rate_limit).`,
        'Wait a second, then call again.',
      );
    }
  }
}
