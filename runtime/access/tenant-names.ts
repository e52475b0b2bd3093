/** A tenant's name is ASCII. A separator counts only between digits, where "1-23" is not "12-3". */
function plainTenant(tenant: string): string {
  const separated = tenant.toLowerCase().replaceAll(/[-_]+/g, '-');
  return separated.replaceAll(/(?<!\d)-|-(?!\d)/g, '');
}

export function isSameTenant(one: string, other: string): boolean {
  return plainTenant(one) === plainTenant(other);
}
