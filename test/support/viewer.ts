/** Starts `toolreel view` in a project, and gives its address. */
export async function startViewer(project, ...args) {
  const viewer = project.start(['view', ...args]);
  const [url] = await viewer.waitFor(/http:\S+(?=\n)/);
  return { ...viewer, url, origin: new URL(url).origin };
}
