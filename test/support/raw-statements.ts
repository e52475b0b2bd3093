/**
 * Finds every raw statement in the source with TypeScript's checker, and puts its SQL together without running any code.
 * It follows fragments through constants, parameters and calls. Where there is a choice, it gives the statement twice:
 * with the first of every choice, and with the last. It throws on what it cannot follow, so nothing goes unchecked.
 */
import { relative } from 'node:path';
import * as ast from 'typescript/ast';
import { API, SymbolFlags, type Project, type Type } from 'typescript/sync';
import { packagePath } from '../../runtime/package.ts';

export interface Field {
  /** Such as `string`, `Date`, `number[]` or `object`. A union has several. */
  kinds: readonly string[];
  isNullable: boolean;
}

export interface RawStatement {
  /** Its file and line. */
  place: string;
  sql: string;
  /** Absent where the code reads no field of the rows. */
  row: Record<string, Field> | undefined;
}

const PARAMETER = '\0';

export function rawStatements(): RawStatement[] {
  const api = new API({ cwd: packagePath('.') });
  try {
    const project = api.createSnapshot({ openProjects: [packagePath('tsconfig.json')] }).getProjects()[0]!;
    return filesOf(project).flatMap((file) => statementsIn(project, file));
  } finally {
    api.close();
  }
}

function filesOf({ program }: Project): ast.SourceFile[] {
  const paths = program.getSourceFileNames().filter((path) => !/\/(node_modules|generated)\//.test(path));
  return paths.map((path) => program.getSourceFile(path)!);
}

function statementsIn(project: Project, file: ast.SourceFile): RawStatement[] {
  if (!/\$(query|execute)Raw/.test(file.text)) return [];
  return descendantsOf(file).flatMap((node) => {
    const place = () =>
      `${relative(packagePath('.'), file.fileName)}:${file.text.slice(0, node.getStart()).split('\n').length}`;
    if (ast.isCallExpression(node) && /\$queryRaw(Unsafe)?$/.test(node.expression.getText()))
      throw new Error(`${place()}: write the query as a tagged template, so that its rows can be checked.`);
    if (!ast.isTaggedTemplateExpression(node) || !/\$(query|execute)Raw$/.test(node.tag.getText())) return [];
    const row = rowOf(project, node);
    return [...new Set([sqlOf(project, node, 0), sqlOf(project, node, -1)])].map((text) => {
      let count = 0;
      return { place: place(), row, sql: text.replaceAll(PARAMETER, () => `$${++count}`) };
    });
  });
}

function descendantsOf(node: ast.Node): ast.Node[] {
  const found = [node];
  node.forEachChild((child) => void found.push(...descendantsOf(child)));
  return found;
}

function membersOf(type: Type): readonly Type[] {
  return type.isUnionType() ? type.getTypes() : [type];
}

function rowOf({ checker }: Project, query: ast.Node): RawStatement['row'] {
  const elementOf = (type: Type) => (checker.isArrayLikeType(type) ? type.getNumberIndexType() : undefined);
  function kindOf(type: Type): string {
    const element = elementOf(type);
    if (element) return `${kindOf(membersOf(element)[0]!)}[]`;
    const name = checker.typeToString(type);
    if (/^["`]/.test(name)) return 'string';
    if (name === 'true' || name === 'false') return 'boolean';
    return /^(string|number|bigint|boolean|Date|null|undefined|unknown)$/.test(name) ? name : 'object';
  }
  const row = elementOf(checker.getAwaitedType(checker.getTypeAtLocation(query)!)!);
  if (!row || kindOf(row) === 'unknown') return undefined;
  const fields = checker.getPropertiesOfType(row).map((field) => {
    const kinds = new Set(membersOf(checker.getTypeOfSymbol(field)!).map(kindOf));
    const isNullable = kinds.delete('null');
    return [field.name, { kinds: [...kinds], isNullable }] as const;
  });
  // A field that may be undefined is one that the code adds later.
  return Object.fromEntries(fields.filter(([, { kinds }]) => !kinds.includes('undefined')));
}

/** What each parameter of the calls that were followed stands for, or one of its properties. */
type Bindings = Map<ast.Node, (property?: string) => string>;

function sqlOf(project: Project, statement: ast.Node, choice: 0 | -1): string {
  const { checker } = project;

  function declarationOf(name: ast.Node): ast.Node | undefined {
    const symbol = checker.getSymbolAtLocation(name);
    const original = symbol && symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    const declaration = original?.valueDeclaration?.resolve(project);
    return declaration && ast.isVariableDeclaration(declaration) ? declaration.initializer : declaration;
  }

  function propertyOf(object: ast.Node, name: string): ast.Node {
    const { properties } = (ast.isIdentifier(object) ? declarationOf(object) : object) as ast.ObjectLiteralExpression;
    return properties.filter(ast.isPropertyAssignment).find((each) => each.name.getText() === name)!.initializer;
  }

  function templateOf(template: ast.TemplateLiteral, fill: (value: ast.Node) => string): string {
    if (!ast.isTemplateExpression(template)) return template.text;
    return (
      template.head.text + template.templateSpans.map((span) => fill(span.expression) + span.literal.text).join('')
    );
  }

  function resultOf({ expression, arguments: given }: ast.CallExpression, bindings: Bindings): string | undefined {
    const [name, first] = [expression.getText(), given[0]!];
    if (name === 'Prisma.raw' || name === 'String') return textOf(first, bindings);
    if (name === 'allOf' && ast.isArrayLiteralExpression(first))
      return first.elements.map((condition) => textOf(condition, bindings)).join(' AND ');
    // A list that is mapped to conditions stands for one of them.
    if (name === 'allOf') return textOf(first, bindings);
    if (name.endsWith('.map') && ast.isArrowFunction(first)) return textOf(first.body, bindings);
    const callee = declarationOf(expression);
    if (!callee || !(ast.isFunctionDeclaration(callee) || ast.isArrowFunction(callee))) return undefined;
    const inner: Bindings = new Map(bindings);
    callee.parameters.forEach((parameter, index) =>
      inner.set(parameter, (property) =>
        textOf(property ? propertyOf(given[index]!, property) : given[index]!, bindings),
      ),
    );
    const body = callee.body!;
    const result = ast.isBlock(body) ? descendantsOf(body).filter(ast.isReturnStatement).at(choice)?.expression : body;
    return result && textOf(result, inner);
  }

  /** For a statement whose own function is given a fragment: what one of that function's callers gives. */
  function argumentFor(parameter: ast.ParameterDeclaration): ast.Node | undefined {
    const owner = parameter.parent as ast.FunctionDeclaration;
    const callIn = (files: ast.SourceFile[]) =>
      files
        .flatMap(descendantsOf)
        .filter(ast.isCallExpression)
        .filter(({ expression }) => expression.getText() === owner.name?.text)
        .at(choice);
    const call =
      callIn([owner.getSourceFile()]) ??
      callIn(filesOf(project).filter(({ text }) => text.includes(`${owner.name?.text}(`)));
    return call?.arguments[owner.parameters.indexOf(parameter)];
  }

  function follow(node: ast.Node, bindings: Bindings): string | undefined {
    const next = (inner: ast.Node | undefined) => inner && textOf(inner, bindings);
    if (node.getText() === 'Prisma.empty') return '';
    if (node.getText() === 'null') return PARAMETER;
    if (ast.isTaggedTemplateExpression(node)) {
      const isFragment = (value: ast.Node) => checker.typeToString(checker.getTypeAtLocation(value)!).match(/\bSql\b/);
      return templateOf(node.template, (value) => (isFragment(value) ? textOf(value, bindings) : PARAMETER));
    }
    if (ast.isTemplateExpression(node) || ast.isNoSubstitutionTemplateLiteral(node))
      return templateOf(node, (value) => textOf(value, bindings));
    if (ast.isConditionalExpression(node)) return next([node.whenTrue, node.whenFalse].at(choice));
    if (ast.isBinaryExpression(node)) return next(node.right);
    if (ast.isParenthesizedExpression(node) || ast.isAwaitExpression(node)) return next(node.expression);
    if (ast.isCallExpression(node)) return resultOf(node, bindings);
    if (ast.isElementAccessExpression(node)) {
      const options = declarationOf(node.expression) as ast.ObjectLiteralExpression;
      return next((options.properties.at(choice) as ast.PropertyAssignment).initializer);
    }
    if (ast.isPropertyAccessExpression(node)) {
      const bound = bindings.get(declarationOf(node.expression)!);
      if (bound) return bound(node.name.getText());
    }
    const declaration = ast.isIdentifier(node) ? declarationOf(node) : undefined;
    if (declaration && bindings.has(declaration)) return bindings.get(declaration)!();
    const literal = membersOf(checker.getTypeAtLocation(node)!).at(choice)!;
    if (literal.isLiteralType()) return String(literal.value);
    return next(declaration && ast.isParameterDeclaration(declaration) ? argumentFor(declaration) : declaration);
  }

  function textOf(node: ast.Node, bindings: Bindings): string {
    const text = follow(node, bindings);
    if (text !== undefined) return text;
    throw new Error(`Cannot tell what SQL "${node.getText()}" stands for, in ${node.getSourceFile().fileName}.`);
  }

  return textOf(statement, new Map());
}
