import { FileJackError } from '../errors.js';
import { locate } from '../fence/locate.js';
import { watchPlace } from '../fence/watch.js';
import type { Workspace } from '../fence/workspace.js';
import { log } from '../log.js';

const MAX_WATCHED = 1024;

export function isFileUri(uri: string): boolean {
  return /^file:\//i.test(uri);
}

/** Watches resources for subscribers, with one watcher for each URI however many ask. */
export class Subscriptions {
  private readonly watched = new Map<string, { subscribers: Set<unknown>; stop: () => void }>();

  constructor(private readonly notify: (uri: string) => void | Promise<void>) {}

  /** `current` is asked again at each change, so that a root withdrawn since tells no more. */
  add(subscriber: unknown, uri: string, current: () => Workspace): void {
    const place = locate(current(), uri);
    const known = this.watched.get(uri);
    known?.subscribers.add(subscriber);
    if (known) return;
    if (this.watched.size >= MAX_WATCHED)
      throw new FileJackError('TOO_LARGE', `${MAX_WATCHED} resources are watched already.`, 'Unsubscribe from some.');
    const onChange = (): void => {
      // A subscriber that has gone needs no update.
      if (current().permits(place.path, 'read', place.entry?.kind === 'dir'))
        Promise.resolve(this.notify(uri)).catch(() => {});
    };
    this.watched.set(uri, { subscribers: new Set([subscriber]), stop: watchPlace(place, onChange) });
  }

  /**
   * The SDK answers a modern `subscriptions/listen` itself, and acknowledges every URI that it finds in the request.
   * So those that are refused are taken out of `params`, before the SDK reads them.
   */
  listen(subscriber: unknown, params: unknown, current: () => Workspace): void {
    const filter = (params as { notifications?: { resourceSubscriptions?: unknown } } | undefined)?.notifications;
    const uris = filter?.resourceSubscriptions;
    if (!Array.isArray(uris) || !filter || uris.some((uri) => typeof uri !== 'string')) return;
    filter.resourceSubscriptions = uris.slice(0, MAX_WATCHED).filter((uri) => {
      try {
        if (!isFileUri(uri)) return false;
        this.add(subscriber, uri, current);
        return true;
      } catch (error) {
        if (!(error instanceof FileJackError)) throw error;
        log(`subscriptions/listen: ${error.code}: ${error.message}`);
        return false;
      }
    });
  }

  /** With no `uri`, ends all that the subscriber has. */
  remove(subscriber: unknown, uri?: string): void {
    for (const [key, { subscribers, stop }] of this.watched) {
      if ((uri ?? key) !== key || !subscribers.delete(subscriber) || subscribers.size > 0) continue;
      stop();
      this.watched.delete(key);
    }
  }

  clear(): void {
    for (const { stop } of this.watched.values()) stop();
    this.watched.clear();
  }
}
