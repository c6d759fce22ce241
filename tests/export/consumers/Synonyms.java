import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import org.apache.lucene.analysis.*;
import org.apache.lucene.analysis.core.WhitespaceTokenizer;
import org.apache.lucene.analysis.en.*;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.apache.lucene.analysis.synonym.*;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.util.QueryBuilder;

/** Usage: Synonyms FILE ANALYZER. Indexes each input line, then prints for each the lines that it finds as a phrase. */
public class Synonyms {
    static Analyzer analyzer(String name, SynonymMap synonyms) {
        return new Analyzer() {
            @Override
            protected TokenStreamComponents createComponents(String field) {
                Tokenizer source = name.equals("whitespace") ? new WhitespaceTokenizer() : new StandardTokenizer();
                TokenStream stream = new LowerCaseFilter(source);
                if (name.equals("english")) {
                    stream = new StopFilter(new EnglishPossessiveFilter(stream), EnglishAnalyzer.ENGLISH_STOP_WORDS_SET);
                }
                if (synonyms != null && synonyms.fst != null) {
                    stream = new SynonymGraphFilter(stream, synonyms, false);
                }
                return new TokenStreamComponents(source, stream);
            }
        };
    }

    public static void main(String[] arguments) throws Exception {
        Analyzer plain = analyzer(arguments[1], null);
        SolrSynonymParser parser = new SolrSynonymParser(true, true, plain);
        parser.parse(Files.newBufferedReader(Paths.get(arguments[0])));
        QueryBuilder queries = new QueryBuilder(analyzer(arguments[1], parser.build()));

        String[] texts = new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\n");
        IndexWriter writer = new IndexWriter(new ByteBuffersDirectory(), new IndexWriterConfig(plain));
        for (String text : texts) {
            writer.addDocument(List.of(new TextField("text", text, Field.Store.NO)));
        }
        IndexSearcher searcher = new IndexSearcher(DirectoryReader.open(writer));
        for (String text : texts) {
            Query query = queries.createPhraseQuery("text", text);
            ScoreDoc[] hits = query == null ? new ScoreDoc[0] : searcher.search(query, texts.length).scoreDocs;
            System.out.println(Arrays.toString(Arrays.stream(hits).mapToInt(hit -> hit.doc).toArray()));
        }
    }
}
