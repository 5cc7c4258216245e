void reference(int rows, int columns, const float *matrix, float *sums)
{
    for (int row = 0; row < rows; row++) {
        double sum = 0;
        for (int column = 0; column < columns; column++)
            sum += matrix[row * columns + column];
        sums[row] = (float)sum;
    }
}
