import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import weka.classifiers.trees.J48;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.Utils;

/**
 * Each argument is a folder with train.arff, test.arff and options.txt. It gains j48.txt: the
 * number of nodes, then each test row's class probabilities with all their digits.
 */
public class RunJ48 {
    public static void main(String[] folders) throws Exception {
        for (String name : folders) {
            Path folder = Path.of(name);
            J48 tree = new J48();
            tree.setOptions(Utils.splitOptions(Files.readString(folder.resolve("options.txt"))));
            tree.buildClassifier(read(folder.resolve("train.arff")));
            try (PrintWriter out = new PrintWriter(folder.resolve("j48.txt").toFile())) {
                out.println(tree.measureTreeSize());
                for (Instance row : read(folder.resolve("test.arff"))) {
                    for (double probability : tree.distributionForInstance(row)) {
                        out.println(probability);
                    }
                }
            }
        }
    }

    private static Instances read(Path file) throws Exception {
        try (var reader = Files.newBufferedReader(file)) {
            Instances data = new Instances(reader);
            data.setClassIndex(data.numAttributes() - 1);
            return data;
        }
    }
}
