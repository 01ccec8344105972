/** Run the work once calls have paused. Its failure is dropped, since the next call tries again. */
export function debounced(milliseconds: number, work: () => Promise<void> | void): () => void {
  let timer: NodeJS.Timeout | undefined;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(() => Promise.resolve(work()).catch(() => undefined), milliseconds);
  };
}
