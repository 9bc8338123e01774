export function isInGroup(gid: number): boolean {
  return process.geteuid?.() === 0 || (process.getgroups?.().includes(gid) ?? true);
}
