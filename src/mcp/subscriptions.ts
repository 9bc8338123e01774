import { FileJackError } from '../errors.js';
import { locate } from '../fence/locate.js';
import { watchPlace } from '../fence/watch.js';
import type { Workspace } from '../fence/workspace.js';
import { log } from '../log.js';

const MAX_WATCHED = 1024;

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

  /** The SDK answers a modern `subscriptions/listen` itself, so a URI that is refused simply never fires. */
  listen(subscriber: unknown, params: unknown, current: () => Workspace): void {
    const uris = (params as { notifications?: { resourceSubscriptions?: unknown } } | undefined)?.notifications
      ?.resourceSubscriptions;
    for (const uri of Array.isArray(uris) ? uris.slice(0, MAX_WATCHED) : []) {
      try {
        if (typeof uri === 'string') this.add(subscriber, uri, current);
      } catch (error) {
        if (!(error instanceof FileJackError)) throw error;
        log(`subscriptions/listen: ${error.code}: ${error.message}`);
      }
    }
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
