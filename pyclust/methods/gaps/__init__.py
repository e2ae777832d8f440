"""Whether numbers have real gaps. The recursive tree and the verdict both ask that."""
