import type { RequestId } from '@modelcontextprotocol/server';

interface Batch {
  readonly awaited: RequestId[];
  readonly replies: object[];
}

/** Gathers the replies to each JSON-RPC batch, which go out as one array. */
export class Batches {
  private readonly open = new Set<Batch>();

  constructor(private readonly write: (replies: object[]) => void) {}

  /** `refusals` answer the members that are no messages. */
  begin(ids: RequestId[], refusals: object[]): void {
    const batch = { awaited: ids, replies: refusals };
    this.open.add(batch);
    this.endIfAnswered(batch);
  }

  /** False if the request is in no batch. A cancelled one has no `reply`. */
  settle(id: unknown, reply?: object): boolean {
    for (const batch of this.open) {
      const index = batch.awaited.indexOf(id as RequestId);
      if (index < 0) continue;
      batch.awaited.splice(index, 1);
      if (reply) batch.replies.push(reply);
      this.endIfAnswered(batch);
      return true;
    }
    return false;
  }

  private endIfAnswered(batch: Batch): void {
    if (batch.awaited.length > 0) return;
    this.open.delete(batch);
    if (batch.replies.length > 0) this.write(batch.replies);
  }
}
