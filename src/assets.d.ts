declare module "*.md" {
  const text: string;
  export default text;
}

declare module "*?text" {
  const text: string;
  export default text;
}

declare module "*.css" {
  const text: string;
  export default text;
}

declare module "*.min.js" {
  const text: string;
  export default text;
}
