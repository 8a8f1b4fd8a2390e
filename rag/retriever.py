"""An index as a LangChain retriever. Importing it takes about a second, so the gate and the CLI do without."""

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langsmith import tracing_context

from rag.index import Index
from rag.passage import Passage


class PassageRetriever(BaseRetriever):
    """Returns documents whose metadata holds `citation`, `score` and `as_of`."""

    index: Index
    top: int

    def passages(self, question: str) -> tuple[Passage, ...]:
        # LANGSMITH_TRACING, set for some other app on the host, would send customers' questions away.
        with tracing_context(enabled=False):
            documents = self.invoke(question)
        return tuple(Passage(text=document.page_content, **document.metadata) for document in documents)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun
    ) -> list[Document]:
        return [
            Document(passage.text, metadata=passage.model_dump(exclude={"text"}))
            for passage in self.index.nearest(query, self.top, relevant_only=True)
        ]
