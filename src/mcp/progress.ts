import type { ServerContext } from '@modelcontextprotocol/server';

const INTERVAL_MS = 250;

/** Sends a call's first status at once, and its latest at a steady beat, so that a client sees that it is alive. */
export class Progress {
  private status: string | undefined;
  private sent = 0;
  private readonly timer = setInterval(() => this.send(), INTERVAL_MS);

  constructor(
    private readonly token: string | number,
    private readonly notify: ServerContext['mcpReq']['notify'],
  ) {}

  readonly report = (status: string): void => {
    this.status = status;
    if (this.sent === 0) this.send();
  };

  stop(): void {
    clearInterval(this.timer);
  }

  private send(): void {
    const params = { progressToken: this.token, progress: ++this.sent, message: this.status ?? 'working' };
    // A client that has gone needs no progress.
    this.notify({ method: 'notifications/progress', params }).catch(() => {});
  }
}
