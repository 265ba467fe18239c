import java.nio.file.Files;
import java.nio.file.Path;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Prints the least time, in seconds, that J48 takes to fit an ARFF file once the JVM is warm. */
public class TimeJ48 {
    public static void main(String[] arguments) throws Exception {
        Instances data = new Instances(Files.newBufferedReader(Path.of(arguments[0])));
        data.setClassIndex(data.numAttributes() - 1);
        long least = Long.MAX_VALUE, total = 0;
        for (int run = 0; run < 10 || total < 5e9; run++) {
            long start = System.nanoTime();
            new J48().buildClassifier(data);
            long time = System.nanoTime() - start;
            least = Math.min(least, time);
            total += time;
        }
        System.out.println(least / 1e9);
    }
}
