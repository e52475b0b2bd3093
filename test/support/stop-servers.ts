export default async function stopServers(): Promise<void> {
  await Promise.all(globalThis.testServers.map((server) => server.stop()));
}
