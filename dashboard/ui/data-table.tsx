import { Paper, Table, Text, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';
import classes from './data-table.module.css';

export interface Column<Item> {
  title: string;
  cell: (item: Item) => ReactNode;
  /** Stands in the head of a column that holds controls, in place of its title. */
  head?: ReactNode;
  width?: string;
  isNumeric?: boolean;
}

type Keyed = { id: string } | { name: string };

interface Props<Item> {
  items: Item[];
  columns: (Column<Item> | false)[];
  /** Said in place of a table with no rows. */
  none?: string;
}

/** On a phone, each row becomes a card. */
export function DataTable<Item extends Keyed>({ items, columns, none }: Props<Item>): ReactNode {
  if (none && items.length === 0) return <Text c="dimmed">{none}</Text>;
  const shown = columns.filter((column) => column !== false);
  return (
    <Paper className={classes.frame}>
      <Table highlightOnHover>
        <Table.Thead>
          <Table.Tr>
            {shown.map(({ title, head, width, isNumeric }) => (
              <Table.Th key={title} data-numeric={isNumeric} w={width ?? (head === undefined ? undefined : 1)}>
                {head === undefined ? title : (head ?? <VisuallyHidden>{title}</VisuallyHidden>)}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {items.map((item) => (
            <Table.Tr key={'id' in item ? item.id : item.name}>
              {shown.map(({ title, cell, head, isNumeric }) => (
                <Table.Td key={title} data-title={head === undefined ? title : undefined} data-numeric={isNumeric}>
                  {cell(item)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Paper>
  );
}
